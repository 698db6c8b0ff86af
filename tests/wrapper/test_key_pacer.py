"""The keys of an accepted suggestion reach a text box in separate reads."""

from termkb.wrapper.overlay.key_pacer import KeyPacer


def test_a_key_waits_until_the_previous_one_is_written_and_read():
    to_program, pty_buffer = bytearray(), bytearray()
    pacer = KeyPacer(to_program, has_unread_input=lambda: bool(pty_buffer))
    pacer.send_generated_keys([b"a", b"b"], now=0)
    pacer.release_keys(now=0.1)  # the relay was preempted before its write
    assert to_program == b"a"
    pty_buffer.append(to_program.pop())
    pacer.release_keys(now=0.2)
    assert not to_program
    pty_buffer.clear()
    pacer.release_keys(now=0.3)
    assert (to_program, pacer.deadline) == (b"b", None)
