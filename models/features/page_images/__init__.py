"""Pictures from the pages of articles whose feeds give none."""
