SELECT wi._compile_plans();
