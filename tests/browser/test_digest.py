import json

from playwright.sync_api import expect

from models.sources import health

GENERATE = "mutation { generateSummary { id } }"


def test_a_pending_or_failed_one_hides_no_good_one(visit, loom, reader, origin, publish, model):
    user = visit(reader, "/#/digest", time_stands_still=True)
    user.press("New digest")
    expect(user.page.get_by_role("alert")).to_have_text(reader.error(GENERATE).message)

    def sees(text):
        user.in_time(user.page.locator("main").get_by_text(text), step=5000)

    publish(1)
    for text in ("The tide is high.", *[""] * 12):
        model(text)
        reader(GENERATE)
        loom.work()
    user.page.reload()
    user.sees("sent an empty reply")
    expect(user.article).to_contain_text("The tide is high.")

    user.press("New digest")
    sees("No worker is running")
    expect(user.article).to_contain_text("Your last digest")
    with loom.db.write() as tx:
        health.beat(tx, 1)
    sees("Writing your digest")
    expect(user.article).to_contain_text("The tide is high.")

    choice = {"message": {"content": "Frost is"}, "finish_reason": "length"}
    expect(user.article.locator(".pill")).to_have_count(0)
    origin.put("/v1/chat/completions", json.dumps({"choices": [choice]}).encode())
    loom.work()
    sees("Frost is")
    expect(user.article.locator(".prose")).to_have_text("Frost is […]")
    expect(user.article.locator(".pill")).to_have_text("Cut off")
    for gone in ("Writing your digest", "Your last digest"):
        expect(user.page.locator("main")).not_to_contain_text(gone)
