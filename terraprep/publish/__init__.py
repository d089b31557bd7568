"""Publishing a dataset to Hugging Face or Kaggle."""
