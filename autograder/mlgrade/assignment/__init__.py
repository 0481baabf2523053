"""What is asked: settings, questions, checks and the course secret."""
