"""SimCLS (Liu and Liu, 2021): a frozen summarizer's candidates, ranked by a trained scorer."""
