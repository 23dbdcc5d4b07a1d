"""A folder of images whose labels are in a table, which lies inside it or beside it.

- Kaggle. The table: `train.csv` or `labels.csv`. Its images: In `train/`, `train_images/` or `images/`.
- Roboflow. The table: `train/_classes.csv`. Its images: Beside it.
- Hugging Face. The table: `metadata.csv` or `metadata.jsonl`, in any folder. Its images: Beside or under it.
- Tiny ImageNet. The table: `val/val_annotations.txt`. Its images: In `val/images/`.

The source is the whole folder, or that of the images. Any table that names the images serves, and they come in sorted
order.

- If only training has labels, it needs no `split`. `sample_submission.csv` and files of predictions are never labels.
- Images that no table names are left out and reported. If they are the most, or two tables could be meant, give the
  table as the source.
- Class folders keep their labels, and gain the table's other columns. If the table labels them otherwise, the source is
  refused, unless that is Hugging Face's or the folders are only numbered.
"""
