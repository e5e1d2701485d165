"""A window that shows pictures."""

import io
import time
import tkinter
from contextlib import suppress

from PIL import Image

from sellsword.support.arrays import Array


class Window:
    """Raises `OSError` where there is no display."""

    def __init__(self, title: str) -> None:
        try:
            self._root = tkinter.Tk()
        except tkinter.TclError as error:
            raise OSError(str(error)) from error
        self._root.title(title)
        self._root.resizable(False, False)
        self._photo = tkinter.PhotoImage(master=self._root)
        tkinter.Label(self._root, image=self._photo, borderwidth=0).pack()

    def show(self, picture: Array, seconds: float = 0) -> None:
        """Once the user has closed the window, this does nothing."""
        data = io.BytesIO()
        Image.fromarray(picture).save(data, "PPM")
        with suppress(tkinter.TclError):
            self._photo.configure(data=data.getvalue())
            self._root.update()
            time.sleep(seconds)

    def close(self) -> None:
        with suppress(tkinter.TclError):
            self._root.destroy()
