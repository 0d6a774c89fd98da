package belay.burp;

import burp.api.montoya.http.message.HttpRequestResponse;

/** Reads Burp's items part by part, so that one part that throws costs neither the rest nor the list. */
final class ItemReader {
    private final ErrorLog log;
    private boolean logged;

    ItemReader(ErrorLog log) {
        this.log = log;
    }

    /** Reads one part. Only the first failure is logged, since a list may have thousands. */
    void attempt(Runnable read) {
        try {
            read.run();
        } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
            if (!logged) {
                logged = true;
                log.thrown("reading an item", e);
            }
        }
    }

    Reply pair(Reply reply, HttpRequestResponse pair) {
        attempt(() -> reply.target(pair.httpService()));
        attempt(() -> reply.message("request", pair.request()));
        attempt(() -> reply.message("response", pair.hasResponse() ? pair.response() : null));
        attempt(() -> reply.notes(pair.annotations()));
        return reply;
    }
}
