"""The second stage: learners that correct the first."""
