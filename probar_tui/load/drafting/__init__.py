"""Writes a scenario from what a browser did.

har          reads the requests of a HAR file
draft        chooses the requests, finds the sign-in, and lays out the scenario
correlation  turns what a server handed out into captures, and the other secrets into variables
"""
