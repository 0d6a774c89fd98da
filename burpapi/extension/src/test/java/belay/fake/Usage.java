package belay.fake;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;

/** Measures what the whole JVM uses. */
final class Usage {
    /** The collections that measuring the heap costs are not the extension's work. */
    private long measuringMillis;

    WireRecord addTo(WireRecord stats) {
        long before = cpuMillis();
        long peak = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getPeakUsage().getUsed())
                .sum();
        ManagementFactory.getMemoryMXBean().gc();
        stats.with(
                        "heap",
                        ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed())
                .with("peakHeap", Math.min(peak, Runtime.getRuntime().maxMemory()))
                .with("cpuMillis", before - measuringMillis)
                .with(
                        "threads",
                        Thread.getAllStackTraces().keySet().stream()
                                .filter(thread -> thread.getName().startsWith("belay-"))
                                .count());
        measuringMillis += cpuMillis() - before;
        return stats;
    }

    private static long cpuMillis() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis();
    }
}
