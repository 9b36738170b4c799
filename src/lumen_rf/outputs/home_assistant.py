"""The MQTT discovery messages that make the sensor a device in Home Assistant."""

from importlib.metadata import version
from typing import Any

from lumen_rf.outputs.base import Site


def _reading(name: str, template: str, unit: str | None, **more: str) -> dict[str, Any]:
    return {
        "name": name,
        "state_topic": "health",
        "value_template": template,
        "state_class": "measurement",
        "entity_category": "diagnostic",
        "suggested_display_precision": 0,
        **({"unit_of_measurement": unit} if unit else {}),
        **more,
    }


# Templates are constants. Labels reach Home Assistant only as values in the payloads.
ENTITIES: dict[tuple[str, str], dict[str, Any]] = {
    ("binary_sensor", "drone"): {
        "name": "Drone",
        "state_topic": "state",
        "value_template": "{{ 'ON' if value_json.detected else 'OFF' }}",
        "device_class": "occupancy",
        "icon": "mdi:quadcopter",
    },
    ("sensor", "link"): {
        "name": "Link",
        "state_topic": "state",
        "value_template": "{{ (value_json.classes | join(', '))[:255] or 'quiet' }}",
        "icon": "mdi:radio-tower",
    },
    ("binary_sensor", "deaf"): {
        "name": "Radio",
        "state_topic": "state",
        "value_template": "{{ 'OFF' if value_json.hearing else 'ON' }}",
        "device_class": "problem",
    },
    ("event", "detection"): {
        "name": "Detection",
        "state_topic": "events",
        "value_template": "{{ dict(value_json, event_type=value_json.type) | tojson"
        " if value_json.type != 'updated' else '{}' }}",
        "event_types": ["detected", "lost"],
    },
    ("sensor", "level"): _reading("Level", "{{ value_json.level_dbfs }}", "dBFS"),
    ("sensor", "load"): _reading("Load", "{{ value_json.load and 100 * value_json.load }}", "%"),
    ("sensor", "lost_samples"): _reading(
        "Lost samples", "{{ value_json.lost_samples }}", None, state_class="total_increasing"
    ),
    ("sensor", "temperature"): _reading(
        "Temperature", "{{ value_json.temperature_c }}", "°C", device_class="temperature"
    ),
}

# While the radio is deaf these are unavailable, not "clear".
NEED_HEARING = {"drone", "link"}


def discovery_messages(prefix: str, root: str, site: Site) -> dict[str, dict[str, Any]]:
    """Topic and payload of each entity's retained configuration."""
    node = f"lumen-rf-{site.slug}"
    online = {"topic": f"{root}/availability"}
    hearing = {
        "topic": f"{root}/state",
        "value_template": "{{ 'online' if value_json.hearing else 'offline' }}",
    }
    return {
        f"{prefix}/{component}/{node}/{key}/config": {
            **entity,
            "unique_id": f"{node}-{key}",
            "state_topic": f"{root}/{entity['state_topic']}",
            "qos": 1,
            "availability": [online, hearing] if key in NEED_HEARING else [online],
            "availability_mode": "all",
            "device": {"identifiers": [node], "name": site.name, "model": "lumen-rf"},
            "origin": {"name": "lumen-rf", "sw_version": version("lumen-rf")},
        }
        for (component, key), entity in ENTITIES.items()
    }
