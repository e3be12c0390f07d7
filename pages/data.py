from components.common.frame import heading
from components.common.views import show_views
from components.data.augmentation import augmentation_preview, box_augmentation_preview
from components.data.boxes import box_charts, boxed_samples
from components.data.distributions import class_counts, image_sizes
from components.data.overview import facts, samples
from components.data.problems import box_problems, duplicates, skipped
from components.data.toolbar import data_toolbar, opened_data

VIEWS = {
    "Samples": samples,
    "Classes and split": class_counts,
    "Sizes": image_sizes,
    "Augmentation": augmentation_preview,
    "Duplicates": duplicates,
    "Skipped files": skipped,
}
DETECTION_VIEWS = {
    "Samples": boxed_samples,
    "Classes and split": class_counts,
    "Boxes": box_charts,
    "Sizes": image_sizes,
    "Augmentation": box_augmentation_preview,
    "Duplicates": duplicates,
    "Problems": box_problems,
}

heading("Data", "Look at the images before a network does, or bring your own.")
if data := opened_data(data_toolbar()):
    facts(data)
    show_views(DETECTION_VIEWS if data.has_objects else VIEWS, data, f"data-{data.outline.task}")
