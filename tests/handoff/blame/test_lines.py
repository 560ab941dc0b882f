"""Which session `beacon blame FILE:LINE` names."""

from tests.handoff.blame.shop import code

TAX, FEE = code("tax"), code("fee")
LONG_AGO = "2020-01-01T09:00:00Z"


def test_a_line_is_followed_through_later_commits_and_a_rename(home, shop):
    shop.session("writer").write("cart.py", TAX).save()
    commit = shop.commit({"cart.py": TAX})
    shop.git("mv", "cart.py", "basket.py")
    shop.commit({"basket.py": code("fee", 2) + TAX}, at="2027-06-01T00:00:00Z")
    assert [(a.session_id, a.commit) for a in shop.blame("basket.py:3")] == [("writer", commit)]
    assert shop.named("basket.py:2") == []
    assert home.json("blame", "shop/basket.py:3")[0]["lines"] == 1


def test_a_short_or_blank_line_goes_with_the_edit_around_it(shop):
    shop.session("writer").write("cart.py", f"{TAX}\n}}\n{FEE}").save()
    shop.commit({"cart.py": f"{TAX}\n}}\nx = 1\n{FEE}\n{code('own')}"})
    assert shop.named("cart.py:7") == shop.named("cart.py:8") == [("writer", "nearby")]
    assert shop.named("cart.py:9") == shop.named("cart.py:16") == []


def test_uncommitted_lines_are_matched_in_new_staged_and_changed_files(shop):
    session = shop.session("writer", start=LONG_AGO).write("new.py", TAX)
    session.edit("old.py", "pass", f"pass\n{FEE}").save()
    shop.write({"new.py": TAX})
    assert shop.named("new.py:1") == [("writer", "lines")]
    shop.git("add", "new.py")
    shop.commit({"old.py": "pass\n"})
    shop.git("rm", "--cached", "new.py")
    shop.git("commit", "-m", "Take it out")
    shop.git("add", "new.py")
    shop.write({"old.py": f"pass\n{FEE}{code('own')}"})
    for place in ("new.py:2", "old.py:2"):
        assert [(a.session_id, a.commit) for a in shop.blame(place)] == [("writer", None)]
    assert shop.named("old.py:9") == []


def test_the_middle_of_a_cut_diff_comes_from_the_transcript_or_else_from_its_place(shop):
    large = code("tax", 600)
    session = shop.session("writer").write("cart.py", large).save()
    shop.commit({"cart.py": large.replace("compute_tax(cart, step=299)", "typed_by_hand()")})
    assert shop.blame()[0].lines > 590
    assert shop.named("cart.py:200") == [("writer", "lines")]
    assert shop.named("cart.py:300") == []
    session.path.unlink()
    assert shop.named("cart.py:200") == [("writer", "nearby")]


def test_a_shallow_clone_answers_for_a_line_and_explains_why_not_for_its_first_commit(home, shop):
    shop.session("writer").write("cart.py", TAX).save()
    shop.commit({"cart.py": TAX})
    shop.commit({"other.py": "pass\n"})
    shop.git("clone", "--depth=1", shop.root.as_uri(), "../shallow")
    assert shop.named("../shallow/cart.py:2") == [("writer", "lines")]
    error = home.run("blame", "HEAD", cwd=home.path / "shallow", code=1).stderr
    assert "git fetch --deepen" in error
