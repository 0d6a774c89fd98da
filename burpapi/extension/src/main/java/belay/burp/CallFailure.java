package belay.burp;

/** Says why a call did nothing. Its text is the extension's own, and quotes no value. */
final class CallFailure extends Exception {
    private static final long serialVersionUID = 1;

    private final String reason;

    private CallFailure(String reason, String text) {
        super(text);
        this.reason = reason;
    }

    static CallFailure refused(String text) {
        return new CallFailure("refused", text);
    }

    static CallFailure professional() {
        return new CallFailure("professional", "this needs Burp Suite Professional");
    }

    static CallFailure busy() {
        return new CallFailure("busy", "Burp is running too many of belay's calls; try again when some have ended");
    }

    Reply reply() {
        return new Reply("failed").text("reason", reason).text("text", getMessage());
    }
}
