"""Whether an endpoint reads, writes or destroys, from its method and the verbs in its name."""

from mkcmd_agent.api.model import Effect

READING_METHODS = ("GET", "HEAD", "OPTIONS", "QUERY")
DESTROYING = set(
    """delete remove revoke uninstall purge clear destroy drop erase prune terminate truncate
    wipe kill""".split()
)
# These replace what is there now, so a request that is no GET needs confirmation.
OVERWRITING = {"reset", "restore", "revert", "rollback"}
# Before one of the nouns, one of these verbs is a noun too: `watch_data`, `run_status`.
ALSO_NOUNS = set(
    """archive block change claim deploy dispatch exchange follow fork grant import install invite
    link lock login merge open patch pin post push request run share star start sync transfer
    trigger update upgrade upload watch""".split()
)
DATA_NOUNS = set(
    "count data detail details history info list log logs state stats status url".split()
)
READING = set(
    """check compare count describe download fetch filter find get inspect list lookup paginate
    preview query read retrieve scroll search show view""".split()
)
# For these verbs, the method decides.
NEUTRAL = set("export generate ping render resolve test validate verify".split())
WRITING = set(
    """abort accept ack acknowledge activate add append apply approve archive assign attach
    authorize ban block cancel change claim clone close complete confirm connect convert
    copy create deactivate decline deny deploy deprovision detach disable disconnect dismiss
    dispatch edit enable end exchange execute expire finalize finish flush follow fork grant
    import insert install interrupt invite join kick leave link lock login logout mark merge
    migrate modify move mute notify open overwrite patch pause pin play post promote
    provision publish push put reboot rebuild recover recycle redeliver refresh regenerate
    register reject rename renew reopen reorder replace request rerequest rerun resend reset
    resize restart restore resume retry revert rollback rotate run save seek send set share
    shutdown signin signout star start stop submit subscribe suspend sync toggle transfer
    trigger unarchive unassign unban unblock undismiss unfollow unlink unlock unmerge unmute
    unpin unpublish unregister unshare unstar unsubscribe unsuspend unwatch update upgrade
    upload upsert watch write""".split()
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
    overwrites = verbs & OVERWRITING and method not in READING_METHODS
    if method == "DELETE" or verbs & DESTROYING or overwrites:
        return "destroy"
    return "read" if method in READING_METHODS and not verbs & WRITING else "write"
