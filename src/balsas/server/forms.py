"""The multipart fields of each request. They are the commands' options, with underscores."""

from itertools import zip_longest
from typing import Annotated, Any, Literal

from fastapi import Form, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from balsas.core.reading import Reading
from balsas.server.uploads import Uploads

MULTIPART = Form(media_type="multipart/form-data")

_Text = Annotated[str, Field(max_length=2000)]
_Prose = Annotated[str, Field(max_length=20_000)]
_Marks = Annotated[str, Field(max_length=100_000, description="In seconds: 8-41,50.5-60")]
_Channel = Annotated[int, Field(ge=0, lt=1000)]
_Files = Annotated[list[UploadFile], Field(min_length=1, max_length=200)]


class _Form(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Files(_Form):
    rate: Annotated[int, Field(gt=0)] | None = Field(None, description="Of audio without a header.")
    encoding: _Text | None = Field(None, description="Of audio without a header.")
    text_encoding: _Text | None = Field(None, description="Of label files.")

    @property
    def reading(self) -> Reading:
        return {"rate": self.rate, "encoding": self.encoding, "text_encoding": self.text_encoding}


class _Known(Files):
    known_channel: _Channel | None = None
    known_speaker: list[_Text] = []
    known_labels: list[UploadFile] = []
    known_marks: list[_Marks] = []

    def known_choice(self, uploads: Uploads) -> dict[str, Any]:
        labels = zip_longest(self.known_labels, self.known_marks)
        return {
            "known_channel": self.known_channel,
            "known_speaker": self.known_speaker,
            "known_labels": [uploads.labels(*pair) for pair in labels],
        }


class _Questioned(Files):
    text: _Text | None = None
    text_method: Literal["dtw", "hmm"] | None = None
    questioned_channel: _Channel | None = None
    questioned_speaker: _Text | None = None
    questioned_labels: UploadFile | None = None
    questioned_marks: _Marks | None = None

    def questioned_choice(self, uploads: Uploads) -> dict[str, Any]:
        return {
            "text": self.text,
            "text_method": self.text_method,
            "questioned_channel": self.questioned_channel,
            "questioned_speaker": self.questioned_speaker,
            "questioned_labels": uploads.labels(self.questioned_labels, self.questioned_marks),
        }


class CompareForm(_Known, _Questioned):
    known: _Files
    questioned: UploadFile
    method: _Text | None = None
    known_text: list[_Text] = []
    force: bool = False


class AudioForm(Files):
    audio: UploadFile


class PreviewForm(AudioForm):
    channel: _Channel | None = None


class DiarizeForm(PreviewForm):
    speakers: int | None = None


class EnrollForm(_Known):
    audio: _Files
    meta: list[_Text] = Field([], description="KEY=VALUE")
    text: list[_Text] = []
    watch_list: list[_Text] = []
    force: bool = False


class SpeakerForm(_Form):
    name: _Text | None = Field(None, description="The new name.")
    meta: list[_Text] = Field([], description="KEY=VALUE; an empty value erases the key.")
    force: bool = False


class WatchForm(_Form):
    add: list[_Text] = []
    remove: list[_Text] = []
    false_alarm: _Text | None = None


class PromptForm(_Form):
    name: _Text


class VerifyForm(AudioForm, PromptForm, _Questioned):
    false_accept: _Text = "0.001"
    prompt: _Text | None = None


class IdentifyForm(AudioForm, _Questioned):
    top: int = 5
    false_alarm: _Text = "0.01"
    watch_list: list[_Text] = Field([], description="NAME or NAME=RATE; only these are ranked.")
    closed_set: bool = False
    same_text: bool = False
    svm: Literal["one-against-all", "pairwise", "tree"] | None = None
    search: Literal["auto", "exhaustive", "index", "tree", "tree-svm"] = "auto"
    inner_threshold: Annotated[float, Field(ge=-1, le=1)] | None = None


class SearchForm(_Known):
    known: list[UploadFile] = []
    speaker: _Text | None = Field(None, description="In the gallery; in place of `known`.")
    top: Annotated[int, Field(le=100_000)] | None = None
    force: bool = False


class CaseForm(_Form):
    known: _Files
    questioned: _Files
    title: Annotated[str, Field(max_length=300)]
    population: _Text = Field(description="One of the names in /v1/server.")
    filter: list[_Text] = Field([], description="COLUMN=VALUE, or `everyone`.")
    population_description: _Text = ""
    reference: _Text = ""
    examiner: _Text = ""
    qualifications: _Prose = ""
    listening_notes: _Prose = ""
    declaration: _Prose = ""
    signature: _Text = ""
    question: _Text = ""
    same: _Text = Field("", description="The same-speaker proposition.")
    different: _Text = Field("", description="The different-speaker proposition.")
    method: _Text | None = None
    second_opinions: list[_Text] = []
    scale: Literal["default", "published"] = "default"
    known_speaker: list[_Text] = []
    known_marks: list[_Marks] = []
    questioned_speaker: list[_Text] = []
    questioned_marks: list[_Marks] = []
    force: bool = False
