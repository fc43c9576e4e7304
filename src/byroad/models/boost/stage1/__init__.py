"""The first stage: estimates that can each leave a training row out."""
