"""Signing in, and who a request is from. The browser's cookie counts for nothing here."""

from datetime import timedelta

from flask import Response, jsonify

from api import credentials
from api.greader import parameters, replies
from models.accounts import sign_in, throttle, tokens, users
from models.accounts.tokens import Caller
from models.base.errors import Unauthenticated
from models.database import Database

# newsboat asks for each feed by itself, and an account may have 10,000.
REQUESTS = throttle.Limit(
    "app requests", 12_000, timedelta(minutes=10), "Too many requests from your reader apps."
)
EDIT_TOKEN = "unchecked".ljust(57, "Z")  # the length that Google's had


def admit(db: Database) -> Caller:
    """Return who is asking, and count the request against their apps' own allowance."""
    if (caller := credentials.authenticate(db, as_browser=False)) is None:
        throttle.STRANGERS.spend(db, credentials.client())
        raise Unauthenticated("Unauthorized: the token is missing, wrong or revoked.")
    REQUESTS.spend(db, str(caller.user.id))
    return caller


def client_login(db: Database) -> Response:
    client = credentials.client()
    throttle.STRANGERS.spend(db, client)
    email, password = parameters.required("Email"), parameters.required("Passwd")
    holder = tokens.authenticate(db, password.strip())
    if holder and holder.user.email == users.email_key(email):
        secret = password.strip()
    else:
        secret = sign_in.log_in_app(db, email, password, client)
    return replies.text(f"SID={secret}\nLSID=null\nAuth={secret}\n")


def edit_token(db: Database, caller: Caller) -> Response:
    """Give apps a value to send back as `T`. Nothing checks it, as it only guarded cookies."""
    return replies.text(EDIT_TOKEN)


def user_info(db: Database, caller: Caller) -> Response:
    user_id, email = str(caller.user.id), caller.user.email
    return jsonify(userId=user_id, userProfileId=user_id, userName=email, userEmail=email)
