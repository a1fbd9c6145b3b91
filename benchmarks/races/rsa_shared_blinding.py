"""Two threads that decrypt with one private key undo each other's blinding factor.

buggy: rsa==4.7 pyasn1==0.6.1
fixed: rsa==4.7.1 pyasn1==0.6.1
report: https://github.com/sybrenstuvel/python-rsa/issues/173
python: 3.12
expect: exception
message: DecryptionError: Decryption failed
culprits: AbstractKey._update_blinding_factor, AbstractKey.blind, AbstractKey.unblind
"""

import threading

import rsa

# A toy key from two Mersenne primes, since generating one is slow.
P, Q, E = 2**127 - 1, 2**89 - 1, 65537
KEY = rsa.PrivateKey(P * Q, E, pow(E, -1, (P - 1) * (Q - 1)), P, Q)

# Padding and the first blinding factor are random, so they are drawn once, outside the test.
SEALED = [rsa.encrypt(word, rsa.PublicKey(KEY.n, E)) for word in (b"north", b"south")]
rsa.decrypt(SEALED[0], KEY)


def test_decrypt_in_two_threads():
    opened = []

    def read(message):
        opened.append(rsa.decrypt(message, KEY))

    threads = [threading.Thread(target=read, args=(message,)) for message in SEALED]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert sorted(opened) == [b"north", b"south"]
