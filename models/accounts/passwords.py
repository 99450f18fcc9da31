import secrets
import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from argon2.low_level import hash_secret_raw

from models.base.errors import BadInput

SHORTEST, LONGEST = 8, 1024

hasher = PasswordHasher()
# Each hash takes 64 MB, so a rush of sign-ins has to queue.
_hashing = threading.Semaphore(2)


def hash_new(password: str, field: str = "password") -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise BadInput(field, f"must be {SHORTEST} to {LONGEST:,} characters long.")
    with _hashing:
        return hasher.hash(_encoded(password))


def matches(password: str, stored_hash: str | None) -> bool:
    """Check a password. With no hash it takes as long, so that timing reveals no account."""
    with _hashing:
        decoy = _decoy()
        try:
            return hasher.verify(stored_hash or decoy, _encoded(password))
        except VerificationError:
            return False


def stretch(password: str, salt: bytes) -> bytes:
    """Derive a key from a password, as costly to guess the password from as its stored hash."""
    costs = (hasher.time_cost, hasher.memory_cost, hasher.parallelism)
    with _hashing:
        return hash_secret_raw(_encoded(password), salt, *costs, hash_len=32, type=hasher.type)


def generate() -> str:
    return secrets.token_urlsafe(15)


@cache
def _decoy() -> str:
    return hasher.hash(generate())


def _encoded(password: str) -> bytes:
    # Keyboards differ in whether they send an accent as one character or as two.
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")
