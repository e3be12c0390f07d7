"""Data sets as people hold them."""

import random

import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import (
    ConcatDataset,
    DataLoader,
    Dataset,
    Subset,
    SubsetRandomSampler,
    TensorDataset,
    WeightedRandomSampler,
)
from torchvision import datasets, transforms
from torchvision.transforms import v2

import convscope
from convscope import InputError, load_data
from tests.notebooks.conftest import as_tensor

MEAN, STD = (0.3, 0.4, 0.5), (0.11, 0.12, 0.13)
TRANSFORMS = {
    "none": None,
    "classic": transforms.Compose(
        [
            transforms.RandomCrop(32, padding=4),
            transforms.ColorJitter(0.4),
            transforms.ToTensor(),
            transforms.Normalize(MEAN, STD),
            transforms.RandomErasing(1),
        ]
    ),
    "v2": v2.Compose(
        [
            v2.ToImage(),
            v2.RandomHorizontalFlip(),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(MEAN, STD),
        ]
    ),
}


def contents(data):
    """Each image with its class's name, whatever its split."""
    splits = data.splits.values()
    pairs = (pair for split in splits for pair in zip(split.images, split.labels, strict=True))
    return sorted((image.tobytes(), data.classes[label]) for image, label in pairs)


def expected(images, labels, classes):
    return sorted((i.tobytes(), classes[n]) for i, n in zip(images, labels, strict=True))


@pytest.fixture(scope="module")
def folder(labelled, tmp_path_factory):
    root = tmp_path_factory.mktemp("folder")
    for number, (image, label) in enumerate(zip(*labelled[:2], strict=True)):
        (own := root / labelled[2][label]).mkdir(exist_ok=True)
        Image.fromarray(image).save(own / f"{number}.png")
    return root


@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
def test_an_image_folder_gives_its_plain_images_and_is_left_alone(folder, labelled, transform):
    given = datasets.ImageFolder(folder, transform)
    state = torch.get_rng_state()
    assert contents(load_data(given)) == expected(*labelled)
    assert given.transform is transform
    assert torch.equal(state, torch.get_rng_state())


def test_every_form_gives_the_same_data(labelled):
    images, labels, classes = labelled
    tensors = TensorDataset(as_tensor(images), torch.from_numpy(labels))
    forms = [
        (as_tensor(images), torch.from_numpy(labels)),
        ([Image.fromarray(image) for image in images], labels.tolist()),
        (images, np.eye(len(classes))[labels]),
        {"images": images, "labels": labels},
        list(zip(images, labels, strict=True)),
        tensors,
        DataLoader(tensors, 7, shuffle=True),
        ConcatDataset([Subset(tensors, range(100)), Subset(tensors, range(100, 300))]),
    ]
    first = load_data((images, labels), classes=classes)
    assert contents(first) == expected(*labelled)
    assert {load_data(form, classes=classes).fingerprint for form in forms} == {first.fingerprint}
    assert contents(load_data((images, [classes[n] for n in labels]))) == contents(first)


def test_given_splits_are_kept(labelled):
    images, labels, classes = labelled
    tensors = TensorDataset(as_tensor(images), torch.from_numpy(labels))
    test = DataLoader(tensors, sampler=SubsetRandomSampler(range(250, 300)))
    given = {"train": (images[:200], labels[:200]), "valid": Subset(tensors, range(200, 250))}
    data = load_data(given | {"test": test, "classes": classes})
    assert data.counts == {"train": 200, "val": 50, "test": 50}
    assert np.array_equal(data.splits["test"].images, images[250:])
    assert data.classes == classes


def test_a_pair_of_data_sets_is_for_training_and_testing(labelled):
    images, labels, _ = labelled
    pairs = (images[:250], labels[:250]), (images[250:], labels[250:])
    tensors = tuple(TensorDataset(as_tensor(x), torch.from_numpy(y)) for x, y in pairs)
    for given in (pairs, tensors):
        assert np.array_equal(load_data(given).splits["test"].images, images[250:])


def test_a_data_set_may_call_its_transform_anything(labelled):
    images, labels, classes = labelled

    class Mine(Dataset):
        def __init__(self):
            self.steps = TRANSFORMS["classic"]

        def __len__(self):
            return len(images)

        def __getitem__(self, index):
            return {"image": self.steps(Image.fromarray(images[index])), "label": labels[index]}

    data = load_data(Mine(), classes=classes)
    assert contents(data) == expected(*labelled)
    assert "RandomCrop, ColorJitter and RandomErasing left to the recipe" in data.report.reading


def test_a_normalisation_of_ones_own_must_be_stated(labelled):
    images, labels, classes = labelled
    normalised = transforms.Normalize(MEAN, STD)(as_tensor(images))
    with pytest.raises(InputError, match="seems to be normalised"):
        load_data((normalised, labels))
    data = load_data((normalised, labels), mean=MEAN, std=STD, classes=classes)
    assert contents(data) == expected(*labelled)


def test_photos_of_several_sizes_get_one(labelled):
    images = [
        Image.fromarray(image).resize((40 + n % 2, 700)) for n, image in enumerate(labelled[0])
    ]
    assert load_data((images[:30], np.arange(30) % 2)).outline.shape == (3, 224, 224)


def test_what_is_no_data_set_is_refused_with_its_cause(labelled, folder):
    images, labels, _ = labelled
    tensors = TensorDataset(as_tensor(images), torch.from_numpy(labels))
    refused = {
        "`ndarray` is not a data set": images,
        "300 images but 299 labels": (images, labels[1:]),
        "is 300×3072": (images.reshape(300, -1), labels),
        "`holdback` names no split": {"train": tensors, "holdback": tensors},
        "must be an image and its class": TensorDataset(as_tensor(images)),
        "WeightedRandomSampler": DataLoader(tensors, sampler=WeightedRandomSampler([1, 2], 2)),
        "another image each time": datasets.ImageFolder(
            folder, lambda image: image.rotate(random.uniform(0, 90))
        ),
    }
    for cause, given in refused.items():
        with pytest.raises(InputError, match=cause):
            load_data(given)


def test_scoring_needs_few_images_and_stores_nothing(workspace):
    model = "tiny-plain@fashion-mini"
    test = load_data("fashion-mini").splits["test"].take(slice(5))
    found = convscope.evaluate(model, (test.images[..., 0], test.labels))
    labels = convscope.load_model(model).labels
    answers = convscope.predict(model, test.images)
    right = [row.label == labels[n] for row, n in zip(answers, test.labels, strict=True)]
    assert (found.images, found.accuracy) == (5, np.mean(right))
    assert workspace.data.kept() == []


def test_scores_follow_the_order_of_the_arrays(labelled):
    images, labels, _ = labelled
    found = convscope.evaluate("tiny-plain@cifar10", (images, labels % 10))
    assert np.array_equal(found.split.labels, labels % 10)


def test_data_that_is_trained_on_is_kept_once_and_found_again(labelled, workspace):
    images, labels, classes = labelled
    given = {"train": (images[:240], labels[:240]), "test": (images[240:], labels[240:])}
    given["classes"] = classes
    (run,) = convscope.train("tiny-plain", given, epochs=0.5)
    (again,) = convscope.train("tiny-plain", load_data(given), epochs=0.5)
    assert workspace.data.kept() == [run.data] == [again.data]
    assert convscope.review_run(run).accuracy == pytest.approx(run.test_accuracy)
    assert convscope.evaluate(run, given).accuracy == pytest.approx(run.test_accuracy)
    assert load_data(convscope.keep_data(given, "mine")).fingerprint == run.fingerprint
