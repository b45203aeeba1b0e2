"""What an output says about itself."""

from PIL import Image
from PIL.ExifTags import IFD, Base

SOFTWARE = "xunet"
NOTE = "Edited with xunet: the gaze or head direction was changed by a neural network."
KEPT = (Base.Artist, Base.Copyright, Base.Make, Base.Model, Base.DateTime)
KEPT_IN_EXIF_IFD = (Base.DateTimeOriginal, Base.OffsetTimeOriginal)


def edited_exif(original: Image.Exif) -> Image.Exif:
    """The note, with the original's credit, camera and date.

    The rest stays behind: it may hold a place, serial numbers, or a preview of the unedited photo.
    """

    def texts(tags: Image.Exif | dict, kept: tuple[int, ...]) -> dict[int, str]:
        return {tag: tags[tag] for tag in kept if isinstance(tags.get(tag), str)}

    exif = Image.Exif()
    exif.update(texts(original, KEPT) | {Base.Software: SOFTWARE, Base.ImageDescription: NOTE})
    if taken := texts(original.get_ifd(IFD.Exif), KEPT_IN_EXIF_IFD):
        exif[IFD.Exif] = taken
    return exif
