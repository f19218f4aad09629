SELECT wi._index_substrings();
