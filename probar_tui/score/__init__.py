"""The project's testing score.

rubric, measures, scoring  the criteria, how each is measured, and the sum
survey, material           what the files claim
proofs                     what runs have proved
controls, pictures, tapes  judging selectors, snapshots and recordings
history                    scores over time
"""
