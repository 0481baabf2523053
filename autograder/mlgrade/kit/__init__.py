"""What runs inside a student's kit: the public checks and the experiments. No marks are awarded."""
