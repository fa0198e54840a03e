"""Every benchmark, by name."""

from typing import NamedTuple


class Benchmark(NamedTuple):
    module: str
    minutes: float  # Roughly, on two idle cores.
    about: str
    tiny: str = ""  # Options that only show that it still runs.


GROUPS = {
    "speed": {
        "startup": Benchmark("speed.startup", 1.5, "--help, a tiny replay, and the first one", "--rounds 1"),
        "commands": Benchmark("speed.commands", 6, "Every command at three sizes", "--sizes small"),
        "shapes": Benchmark(
            "speed.shapes", 9, "Replays: large, dense, sparse, real, and crowds", "--scale 0.002"
        ),
        "replay": Benchmark(
            "speed.replay", 1.5, "A replay beside the plain build", "--events 3000 --plain-events 500"
        ),
        "scaling": Benchmark("speed.scaling", 4, "Ten times the events, accounts and edges", "--events 600"),
        "capacity": Benchmark("capacity", 2, "Memory of a large graph, and a restart", "--accounts 300"),
        "readers": Benchmark(
            "speed.readers", 1, "Each format beside its bare parser", "--posts 500 --megabytes 0.3"
        ),
        "tables": Benchmark("speed.tables", 0.5, "Each kind of table, in memory", "--megabytes 0.1"),
        "large-recording": Benchmark(
            "speed.large_recording", 2, "Memory against the size of a file", "--gigabytes 0.01"
        ),
        "console": Benchmark(
            "speed.console",
            3,
            "Pages and the API at three sizes, and during a replay",
            "--cases 1000 --events 90000 --rounds 1",
        ),
        "kafka": Benchmark(
            "speed.kafka", 3, "Both message shapes, and the time to an alert", "--events 9000 --seconds 4"
        ),
        "crashes": Benchmark("speed.crashes", 5, "Runs killed and resumed", "--kills 3 --events 3000"),
        "campaigns": Benchmark(
            "speed.campaigns", 2, "The stage beside the Coordination Network Toolkit", "--posts 10000"
        ),
        "training": Benchmark("speed.training", 2, "Beside plain PyG and BotRGCN", "--accounts 200 --runs 1"),
        "simulator": Benchmark("speed.simulator", 1.5, "Time and memory to simulate", "--accounts 2000"),
        "tick": Benchmark(
            "speed.tick",
            5,
            "A tick on a GPU, beside plain PyG",
            "--device cpu --accounts 200 --follows 2000 --touched 20 --rounds 1 --uncompiled",
        ),
    },
    "quality": {
        "staleness": Benchmark(
            "quality.staleness", 0.5, "Cached scores beside exact ones, and who alerts when", "--events 3000"
        ),
        "starter": Benchmark(
            "quality.starter_model", 2.5, "The model card's figures", "--accounts 100 --seeds 1"
        ),
        "rings": Benchmark("quality.rings", 3, "How many rings become one campaign", "--seeds 1"),
        "associates": Benchmark(
            "quality.associates", 2, "A family found from five verdicts", "--seeds 1 --accounts 1500"
        ),
        "targets": Benchmark(
            "quality.targets_simulated",
            3,
            "Who follows bots back, simulated",
            "--seeds 1 --accounts 600 --events 30000",
        ),
        "edges": Benchmark("quality.targets_edges", 0.5, "The same on two real edge lists, as a stand-in"),
        "learners": Benchmark(
            "quality.targets_learners", 2, "river's learners at that task", "--accounts 1000 --examples 700"
        ),
        "warnings": Benchmark(
            "quality.forewarning",
            0.5,
            "What became of the people warned of",
            "--accounts 300 --events 12000 --days 10",
        ),
        "study": Benchmark(
            "quality.study", 1, "The study of a simulated run", "--accounts 100 --events 3000 --days 2"
        ),
        "text": Benchmark("quality.text_signals", 1, "Accuracy and cost of text signals", "--events 3000"),
    },
    "long": {
        "camouflage": Benchmark(
            "quality.camouflage",
            12,
            "F1 lost as bots' links move to humans",
            "--seeds 1 --accounts 200 --events 4000 --models sgbot",
        ),
        "training-memory": Benchmark(
            "speed.training_memory", 20, "Training on a million accounts", "--accounts 200 --steps 20"
        ),
        "soak": Benchmark(
            "speed.soak",
            30,
            "50 million events under a cap on accounts",
            "--events 60000 --max-accounts 3000",
        ),
        "evaluation": Benchmark(
            "quality.evaluation",
            180,
            "HORFBot beside its baselines, on the public sets",
            "botornot-31 --runs 1 --models sgbot --experiments masked",
        ),
    },
}
BENCHMARKS = {name: benchmark for group in GROUPS.values() for name, benchmark in group.items()}
