"""The numbers by which Fever apps know articles."""
