package belay.fake;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;

/** A file of records that only grows. What has been appended survives the death of the process. */
final class ProjectFile {
    /** Where a value lies in the file. */
    record Span(long offset, int length) {}

    /** A record, and where it starts. */
    record Stored(WireRecord content, long offset) {
        Span span(String name) {
            return new Span(offset + content.offsetOf(name), content.bytes(name).length);
        }
    }

    private final Path path;
    private final RandomAccessFile file;
    private long end;

    private ProjectFile(Path path, RandomAccessFile file) {
        this.path = path;
        this.file = file;
    }

    static ProjectFile open(Path path) throws IOException {
        return new ProjectFile(path, new RandomAccessFile(path.toFile(), "rw"));
    }

    /** Reads every whole record, and cuts off one that a kill left unfinished. */
    synchronized void replay(Consumer<Stored> each) throws IOException {
        long length = file.length();
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(path), 1 << 16))) {
            while (end < length) {
                WireRecord content = WireRecord.read(in);
                each.accept(new Stored(content, end));
                end += content.size();
            }
        } catch (EOFException unfinished) {
            file.setLength(end);
        }
    }

    synchronized Stored append(WireRecord content) {
        try {
            Stored stored = new Stored(content, end);
            file.seek(end);
            file.write(content.encode());
            end += content.size();
            return stored;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    synchronized byte[] read(Span span) {
        try {
            byte[] bytes = new byte[span.length()];
            file.seek(span.offset());
            file.readFully(bytes);
            return bytes;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
