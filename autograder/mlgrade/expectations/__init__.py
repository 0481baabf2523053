"""What a check can demand of an answer, and how it says that the answer fell short."""
