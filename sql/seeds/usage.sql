SELECT wi._seed_usage();
