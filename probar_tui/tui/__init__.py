"""The Textual dashboard: a view of the jobs.

app, themes  the frame and its colours
keys, help   the one table of keys, and the help made from it
graphics     whether the terminal draws true pixels
tabs/        one module or package for each tab
widgets/     what several tabs use
"""
