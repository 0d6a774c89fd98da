package belay.burp;

import burp.api.montoya.logging.Logging;

/** The extension's error log in Burp, which does not report what background threads throw. */
final class ErrorLog {
    private static final int MAX_CAUSES = 8;

    private final Logging logging;

    ErrorLog(Logging logging) {
        this.logging = logging;
    }

    /** Logs an exception's class and stack. Its message is left out, since that may quote traffic. */
    void thrown(String doing, Throwable thrown) {
        StringBuilder text = new StringBuilder("Failed while ").append(doing).append(':');
        Throwable cause = thrown;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++) {
            text.append(depth == 0 ? " " : "\nCaused by ")
                    .append(cause.getClass().getName());
            for (StackTraceElement frame : cause.getStackTrace()) {
                text.append("\n\tat ").append(frame);
            }
            cause = cause.getCause();
        }
        logging.logToError(text.toString());
    }

    void problem(String text) {
        logging.logToError(text);
    }

    /** Runs a step that the extension can do without. An older Burp may lack its classes or methods. */
    void attempt(String doing, Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
            thrown(doing, e);
        }
    }

    /** Makes a background thread that logs whatever ends it. */
    Thread thread(String name, Runnable work) {
        Thread thread = new Thread(work, "belay-" + name);
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((ended, e) -> thrown("running " + ended.getName(), e));
        return thread;
    }
}
