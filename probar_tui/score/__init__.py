"""The project's testing score: the rubric, what the files claim, what runs have proved, and the history."""
