"""A trained model outside its project: exporting it, and answering for new readers and new articles."""
