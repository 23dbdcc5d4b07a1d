"""What any part may use: checks of arguments, errors, paths, text, and files that appear whole."""
