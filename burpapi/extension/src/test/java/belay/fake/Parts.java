package belay.fake;

import java.util.function.Function;

/** What every part of the fake is made with. */
record Parts(Recorder recorder, Strict strict, Messages messages, Handlers handlers, boolean professional) {
    static Parts of(boolean professional) {
        Recorder recorder = new Recorder();
        Strict strict = new Strict(recorder);
        return new Parts(recorder, strict, new Messages(strict, recorder), new Handlers(strict), professional);
    }

    /** Fakes the getter of an interface that Community lacks. */
    Function<Object[], Object> ifProfessional(Object part) {
        return none -> {
            recorder.require(professional, "Community was asked for what only Professional has");
            return part;
        };
    }

    void requireUnchanged(Object given, Object returned) {
        recorder.require(given == returned, "a handler changed a message");
    }
}
