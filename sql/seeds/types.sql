SELECT wi._seed_types();
