# A release's folder holds an instructor's suite, whose tests are not ours.
collect_ignore_glob = ["[0-9]*"]
