package dev.shardkit.repository;

import java.security.GeneralSecurityException;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Java uses the processor's AES and carry-less multiply instructions only from fully compiled code. The launcher has that
 * code compiled after a few calls; this makes them while the job is connecting, before the compiler has other work.
 */
final class WarmUp {
    private static final int CALLS = 500;
    private static final int BYTES = 32;
    private static final AtomicBoolean STARTED = new AtomicBoolean();

    private WarmUp() {}

    /** Once in a process, in the background. */
    static void start() {
        if (!STARTED.getAndSet(true)) {
            Thread thread = new Thread(WarmUp::run, "cipher-warm-up");
            thread.setDaemon(true);
            thread.start();
        }
    }

    private static void run() {
        try {
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(
                    Cipher.ENCRYPT_MODE,
                    new SecretKeySpec(new byte[Sealer.KEY_BYTES], "AES"),
                    new GCMParameterSpec(Sealer.TAG * Byte.SIZE, new byte[12]));
            byte[] zeros = new byte[BYTES];
            byte[] ignored = new byte[BYTES];
            for (int call = 0; call < CALLS; call++) {
                cipher.update(zeros, 0, BYTES, ignored, 0);
            }
        } catch (GeneralSecurityException e) {
            // It fails again, with a message, where the cipher is needed.
        }
    }
}
