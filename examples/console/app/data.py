"""The console's made-up state. It lives in memory, so every start looks the same."""

from dataclasses import dataclass


@dataclass
class Deployment:
    id: str
    status: str
    branch: str
    commit: str
    message: str
    seconds: int | None
    age: str


DEPLOYMENTS = [
    Deployment("dpl_44", "building", "cart-drawer", "9f2c1ab", "Slide the cart in", None, "now"),
    Deployment("dpl_43", "ready", "search", "41d07e3", "Rank by recent sales", 52, "18m"),
    Deployment("dpl_42", "ready", "main", "c88e5f0", "Cache product images", 47, "2h"),
    Deployment("dpl_41", "failed", "checkout", "7be9a14", "Add gift cards", 19, "5h"),
    Deployment("dpl_40", "ready", "main", "03aa6d9", "Fix tax rounding", 44, "1d"),
    Deployment("dpl_39", "canceled", "fonts", "e5140bc", "Subset the web fonts", 8, "1d"),
    Deployment("dpl_38", "ready", "main", "b72f388", "Translate the footer", 61, "3d"),
    Deployment("dpl_37", "ready", "main", "5d3c9e2", "Paginate the orders", 49, "4d"),
]

REQUESTS_PER_HOUR = [
    9,
    7,
    5,
    4,
    3,
    4,
    8,
    14,
    21,
    26,
    24,
    28,
    33,
    30,
    27,
    29,
    35,
    41,
    44,
    38,
    31,
    22,
]

REQUESTS = [
    ("09:41:02", "GET", "/", 200, 12),
    ("09:41:03", "GET", "/products/lamp", 200, 31),
    ("09:41:05", "POST", "/cart", 201, 48),
    ("09:41:09", "GET", "/search?q=desk", 200, 87),
    ("09:41:10", "GET", "/products/stool", 404, 6),
    ("09:41:14", "GET", "/cart", 200, 19),
    ("09:41:20", "POST", "/checkout", 502, 3004),
    ("09:41:24", "POST", "/checkout", 200, 412),
    ("09:41:25", "GET", "/orders/1187", 200, 27),
    ("09:41:31", "GET", "/products/shelf", 200, 29),
]

SETTINGS = {"name": "storefront", "branch": "main", "token": "", "previews": True}


def find(deployment_id: str) -> Deployment | None:
    return next((each for each in DEPLOYMENTS if each.id == deployment_id), None)


def deploy(branch: str) -> Deployment:
    number = int(DEPLOYMENTS[0].id.removeprefix("dpl_")) + 1
    deployment = Deployment(f"dpl_{number}", "building", branch, "HEAD", "Deploy", None, "now")
    DEPLOYMENTS.insert(0, deployment)
    return deployment


def build_log(deployment: Deployment) -> list[str]:
    start = [
        f"Cloning {deployment.branch} at {deployment.commit}",
        "Restoring the build cache",
        "Installing 214 packages",
    ]
    endings = {
        "building": ["Compiling"],
        "canceled": ["Canceled by a newer commit"],
        "failed": ["Compiling", "error: checkout/gift_card.ts:31: 'balance' is not defined"],
        "ready": [
            "Compiling",
            *(f"Rendered page {number} of 24" for number in range(1, 25)),
            "Uploading 3.1 MB",
            f"Ready in {deployment.seconds}s",
        ],
    }
    return start + endings[deployment.status]
