package dev.flinkpool.demo;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.core.io.InputStatus;

/** Endless numbers, until a file says that the input has ended. */
public final class EndingSource extends DataGeneratorSource<Long> {
    public static final String END_FILE = "end";

    private static final long serialVersionUID = 1L;

    private final String folder;

    EndingSource(TimedNumbers numbers, String folder) {
        super(numbers, Long.MAX_VALUE, Types.LONG);
        this.folder = folder;
    }

    @Override
    public SourceReader<Long, NumberSequenceSplit> createReader(SourceReaderContext context)
            throws Exception {
        SourceReader<Long, NumberSequenceSplit> endless = super.createReader(context);
        Path end = Path.of(folder, END_FILE);
        return new SourceReader<>() {
            @Override
            public InputStatus pollNext(ReaderOutput<Long> output) throws Exception {
                return Files.exists(end) ? InputStatus.END_OF_INPUT : endless.pollNext(output);
            }

            @Override
            public void start() {
                endless.start();
            }

            @Override
            public List<NumberSequenceSplit> snapshotState(long checkpoint) {
                return endless.snapshotState(checkpoint);
            }

            @Override
            public CompletableFuture<Void> isAvailable() {
                return endless.isAvailable();
            }

            @Override
            public void addSplits(List<NumberSequenceSplit> splits) {
                endless.addSplits(splits);
            }

            @Override
            public void notifyNoMoreSplits() {
                endless.notifyNoMoreSplits();
            }

            @Override
            public void close() throws Exception {
                endless.close();
            }
        };
    }
}
