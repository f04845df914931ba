"""Whether an endpoint reads, writes or destroys, from its method and the verbs in its name."""

from mkcmd_agent.api.model import Effect

READING_METHODS = ("GET", "HEAD", "OPTIONS", "QUERY")
DESTROYING = set(
    """delete remove revoke uninstall purge clear destroy drop erase prune terminate truncate
    wipe kill""".split()
)
READING = set(
    """check compare count describe download fetch find get list lookup preview query read retrieve
    scroll search show view""".split()
)
# For these verbs, the method decides.
NEUTRAL = set("export generate render resolve test validate verify".split())
WRITING = set(
    """abort accept ack acknowledge activate add append apply approve archive assign attach
    authorize ban block cancel change claim clone close complete confirm connect convert copy create
    deactivate decline deny deploy deprovision detach disable disconnect dismiss dispatch edit
    enable end exchange execute expire finalize finish flush follow fork grant import insert install
    invite join kick leave link lock login logout mark merge migrate modify move mute notify open
    overwrite patch pause pin ping post promote provision publish push put reboot recover redeliver
    refresh regenerate register reject rename renew reopen reorder replace request rerequest rerun
    resend reset restart restore resume retry revert rollback rotate run save send set share
    shutdown signin signout star start stop submit subscribe suspend sync toggle transfer trigger
    unarchive unassign
    unban unblock undismiss unfollow unlink unlock unmerge unmute unpin unpublish unregister unshare
    unstar unsubscribe unsuspend unwatch update upgrade upload upsert watch write""".split()
)
VERBS = DESTROYING | READING | NEUTRAL | WRITING


def first_verb(words: list[str]) -> str | None:
    return next((word for word in words if word in VERBS), None)


def further_verbs(words: list[str]) -> list[list[str]]:
    """Return each verb that follows "and" or "or", as in `search-and-delete`, as a phrase."""
    return [
        [word]
        for before, conjunction, word in zip(words, words[1:], words[2:], strict=False)
        if conjunction in ("and", "or", "then") and (before in VERBS or word in DESTROYING)
    ]


def effect_of(method: str, *phrases: list[str]) -> Effect:
    """Return an endpoint's effect.

    Each phrase is the words of one name for it; the least safe wins.
    """
    verbs = {first_verb(words) for words in phrases}
    if method == "DELETE" or verbs & DESTROYING:
        return "destroy"
    return "read" if method in READING_METHODS and not verbs & WRITING else "write"
