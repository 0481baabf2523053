"""What runs inside autograder.zip: from Gradescope's folder to its results.json."""
