collect_ignore = ["homework"]  # its tests fail until a student fills in the gaps
