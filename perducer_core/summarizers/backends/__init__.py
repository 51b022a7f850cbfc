"""One module for each kind of summarizer. `summarizers.load` chooses among them."""
