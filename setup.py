"""Hand the package's metadata from settings.ini to setuptools."""

from configparser import ConfigParser

from setuptools import setup

config = ConfigParser()
config.read("settings.ini", encoding="utf-8")
settings = config.defaults()
extras = {name: value.split() for name, value in config["extras"].items() if name not in settings}

setup(
    description=settings["description"],
    license_expression=settings["license"],
    author=settings["author"],
    keywords=settings["keywords"].split(),
    install_requires=settings["requirements"].split(),
    extras_require=extras,
    entry_points={
        "console_scripts": settings["console_scripts"].split(),
        "nbdev": ["srm-nb=srm_nb._modidx:d"],
    },
)
