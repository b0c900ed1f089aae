"""Calls a local mock through a vendor's SDK, and prints what the SDK made of the replies.

Usage: sdks.py VENDOR BASE_URL KEY FOLDER
"""

import json
import sys
from pathlib import Path

vendor, base_url, key, folder = sys.argv[1:]
TEXT = 'Say "héllo" to ${HOME} & {id}'


def openai():
    from openai import OpenAI

    client = OpenAI(base_url=base_url, api_key=key)
    image = client.images.generate(model="gpt-image-2.6-flare", prompt=TEXT, size="1024x1536", n=2)
    speech = client.audio.speech.create(model="gpt-4o-mini-tts", input=TEXT, voice="coral")
    with Path(folder, "a.wav").open("rb") as file:
        heard = client.audio.transcriptions.create(
            model="gpt-transcribe", file=("a.wav", file, "audio/wav"), language="en"
        )
    return [[each.b64_json for each in image.data], list(speech.content), heard.text]


def elevenlabs():
    from elevenlabs.client import ElevenLabs

    def upload(name, mime_type):
        return (name, Path(folder, name).read_bytes(), mime_type)

    client = ElevenLabs(base_url=base_url, api_key=key)
    speech = b"".join(
        client.text_to_speech.convert(
            "voice7", text=TEXT, model_id="eleven_multilingual_v2", output_format="mp3_44100_128"
        )
    )
    convert = client.speech_to_text.convert
    heard = convert(model_id="scribe_v2", file=upload("a.wav", "audio/wav"))
    linked = convert(model_id="scribe_v2", source_url="https://cdn.example/a.mp3")
    samples = [upload("a.wav", "audio/wav"), upload("b.mp3", "audio/mpeg")]
    voice = client.voices.ivc.create(name=TEXT, files=samples)
    return [list(speech), heard.text, linked.text, voice.voice_id]


def fal():
    import fal_client

    # The SDK has no setting that allows plain HTTP.
    fal_client.client.QUEUE_URL_FORMAT = base_url + "/"
    client = fal_client.SyncClient(key=key)
    kling = "fal-ai/kling-video/v2.5-turbo/pro"
    face = fal_client.encode_file(Path(folder, "face.png"))
    size = {"width": 640, "height": 480}
    image = client.submit("fal-ai/flux/dev", {"prompt": TEXT, "image_size": size, "seed": 3}).get()
    jobs = [
        (f"{kling}/text-to-video", {"prompt": TEXT, "duration": "5", "aspect_ratio": "9:16"}),
        (f"{kling}/image-to-video", {"prompt": TEXT, "image_url": face}),
        (
            "fal-ai/bytedance/omnihuman",
            {"image_url": face, "audio_url": "https://cdn.example/a.mp3"},
        ),
    ]
    videos = [client.submit(model, arguments).get()["video"]["url"] for model, arguments in jobs]
    client.submit("fal-ai/flux/dev", {"prompt": "endless"}).cancel()
    return [image["images"][0]["url"], *videos]


print(json.dumps({"openai": openai, "elevenlabs": elevenlabs, "fal": fal}[vendor]()))
