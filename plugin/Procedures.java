package tspmg;

import java.time.ZonedDateTime;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.neo4j.graphdb.Entity;
import org.neo4j.graphdb.GraphDatabaseService;
import org.neo4j.graphdb.Label;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.NotFoundException;
import org.neo4j.graphdb.Path;
import org.neo4j.graphdb.Transaction;
import org.neo4j.kernel.api.exceptions.Status;
import org.neo4j.procedure.Context;
import org.neo4j.procedure.Description;
import org.neo4j.procedure.Mode;
import org.neo4j.procedure.Name;
import org.neo4j.procedure.Procedure;
import org.neo4j.procedure.TerminationGuard;
import org.neo4j.procedure.UserFunction;

/**
 * Hands a call to a worker, waits, and streams its rows. It knows no option, and mines nothing.
 *
 * <p>A call is queued as a job node that holds only a token. Its map and its rows pass through memory, so they keep
 * their types and are never stored. The signatures of `listen` and `take` are the same in every release: that is how
 * a plugin and a worker learn that they differ. `tspmg plugin` fills in the two constants below.
 */
public class Procedures {
    static final String RELEASE = "{{release}}";
    static final long PROTOCOL = Long.parseLong("{{protocol}}");

    /** Each caller holds one of Bolt's 400 threads while it waits, and a worker needs some too. */
    static final int MOST_CALLERS = 64;
    /** So does each worker that listens. One that is refused still finds its jobs, by looking for them. */
    static final int MOST_LISTENERS = 32;
    static final long MOST_LISTENING_MILLIS = 30_000;
    static final long ABSENCE_MILLIS = 3000;
    static final long LOOK_MILLIS = 50;
    static final Label JOB = Label.label("TspmgJob");
    static final String KEYS = " The map holds the keys of a job. It needs a running `tspmg worker`.";

    static final Semaphore SEATS = new Semaphore(MOST_CALLERS);
    static final Semaphore EARS = new Semaphore(MOST_LISTENERS);
    static final Map<String, Call> CALLS = new ConcurrentHashMap<>();
    static final Map<String, Bell> BELLS = new ConcurrentHashMap<>();

    @Context public GraphDatabaseService db;
    @Context public TerminationGuard guard;

    public record Row(Long rank, String text, List<Object> itemsets, Number support, Double frequency, Double lift,
            boolean exact, Map<String, Object> details) {}

    public record Version(String version) {}

    public record Rings(long rings) {}

    public record Asked(long protocol, String release, String question, Map<String, Object> keys) {}

    @Procedure(name = "tspmg.mine", mode = Mode.WRITE)
    @Description("The most frequent sequences of itemsets along the paths of a view." + KEYS)
    public Stream<Row> mine(@Name("keys") Map<String, Object> keys) {
        return ask("mine", keys);
    }

    @Procedure(name = "tspmg.discover", mode = Mode.WRITE)
    @Description("Varied patterns that beat chance." + KEYS)
    public Stream<Row> discover(@Name("keys") Map<String, Object> keys) {
        return ask("discover", keys);
    }

    @Procedure(name = "tspmg.themes", mode = Mode.WRITE)
    @Description("Groups of items that go together along edges: a map of the graph." + KEYS)
    public Stream<Row> themes(@Name("keys") Map<String, Object> keys) {
        return ask("themes", keys);
    }

    @Procedure(name = "tspmg.complete", mode = Mode.WRITE)
    @Description("The items that most often stand at the ? of a pattern." + KEYS)
    public Stream<Row> complete(@Name("keys") Map<String, Object> keys) {
        return ask("complete", keys);
    }

    @Procedure(name = "tspmg.compare", mode = Mode.WRITE)
    @Description("The patterns whose frequency differs most between two graphs." + KEYS)
    public Stream<Row> compare(@Name("keys") Map<String, Object> keys) {
        return ask("compare", keys);
    }

    @Procedure(name = "tspmg.trend", mode = Mode.WRITE)
    @Description("The patterns that rise or fall most steeply over time." + KEYS)
    public Stream<Row> trend(@Name("keys") Map<String, Object> keys) {
        return ask("trend", keys);
    }

    @Procedure(name = "tspmg.support", mode = Mode.WRITE)
    @Description("The figures of patterns that you name." + KEYS)
    public Stream<Row> support(@Name("keys") Map<String, Object> keys) {
        return ask("support", keys);
    }

    @Procedure(name = "tspmg.explain", mode = Mode.WRITE)
    @Description("One pattern, with the vertices that contribute most and example paths." + KEYS)
    public Stream<Row> explain(@Name("keys") Map<String, Object> keys) {
        return ask("explain", keys);
    }

    @Procedure(name = "tspmg.version")
    @Description("The release of tspmg-neo4j that built this plugin.")
    public Stream<Version> versions() {
        return Stream.of(new Version(RELEASE));
    }

    @UserFunction(name = "tspmg.version")
    @Description("The release of tspmg-neo4j that built this plugin.")
    public String version() {
        return RELEASE;
    }

    // The workers' side. It is declared as writing so that a cluster routes it to the server that holds the calls.

    @Procedure(name = "tspmg.worker.listen", mode = Mode.WRITE)
    @Description("For workers: shows that one is running, and waits until the number of rings is no longer `heard`.")
    public Stream<Rings> listen(@Name("heard") long heard, @Name("milliseconds") long millis)
            throws InterruptedException {
        requireWriter();
        if (millis > MOST_LISTENING_MILLIS) {
            throw new Refusal("A worker may listen for at most " + MOST_LISTENING_MILLIS + " milliseconds at a time.");
        }
        if (!EARS.tryAcquire()) {
            throw new Refusal(MOST_LISTENERS + " workers already listen, which is the limit.");
        }
        try {
            return Stream.of(new Rings(bell().listen(heard, millis, guard)));
        } finally {
            EARS.release();
        }
    }

    @Procedure(name = "tspmg.worker.ring", mode = Mode.WRITE)
    @Description("For workers: wakes all that listen.")
    public void ring() {
        requireWriter();
        bell().ring();
    }

    @Procedure(name = "tspmg.worker.take", mode = Mode.WRITE)
    @Description("For workers: what a call asks, or no row if its caller has gone.")
    public Stream<Asked> take(@Name("token") String token) {
        requireWriter();
        return waiting(token).map(call -> {
            call.taken = true;
            return call.asked;
        });
    }

    @Procedure(name = "tspmg.worker.answer", mode = Mode.WRITE)
    @Description("For workers: gives a call its rows.")
    public void answer(@Name("token") String token, @Name("rows") List<Map<String, Object>> rows) {
        requireWriter();
        waiting(token).forEach(call -> {
            call.rows = rows.stream().map(Procedures::row).toList();
            call.answered.countDown();
        });
    }

    /**
     * Every user may execute a procedure, whatever its mode, and a reader can see a call's token on its job. Only a
     * real write makes Neo4j check the caller's rights, so this creates a job, and does not commit it.
     */
    void requireWriter() {
        try (Transaction tx = db.beginTx()) {
            tx.createNode(JOB).setProperty("status", "running");
            tx.rollback();
        }
    }

    Stream<Row> ask(String question, Map<String, Object> keys) {
        Call call = new Call(new Asked(PROTOCOL, RELEASE, question, keys == null ? Map.of() : keys));
        refuseEntities(keys);
        if (!SEATS.tryAcquire()) {
            throw new Refusal(MOST_CALLERS + " calls already wait for a worker, which is the limit. Try again later.");
        }
        String token = UUID.randomUUID().toString();
        String id = null;
        CALLS.put(db.databaseName() + token, call);
        try {
            id = submit(token);
            bell().ring();
            long started = now();
            while (!call.answered.await(LOOK_MILLIS, TimeUnit.MILLISECONDS)) {
                guard.check();
                String fault = fault(id, token, call);
                if (fault == null && now() - Math.max(started, bell().lastListened()) > ABSENCE_MILLIS) {
                    fault = "No worker is running for the database \"" + db.databaseName()
                            + "\". Start one with `tspmg worker`, wherever it can reach this server.";
                }
                if (fault != null && call.rows == null) {
                    throw new Refusal(fault);
                }
            }
            return call.rows.stream();
        } catch (InterruptedException interruption) {
            Thread.currentThread().interrupt();
            throw new Refusal("The call was interrupted.");
        } finally {
            CALLS.remove(db.databaseName() + token);
            SEATS.release();
            withdraw(id, token);
        }
    }

    /** Creates the job in a transaction of its own, which has the caller's rights. */
    String submit(String token) {
        try (Transaction tx = db.beginTx()) {
            Node job = tx.createNode(JOB);
            Map.of("call", token, "status", "queued", "queuedAt", ZonedDateTime.now()).forEach(job::setProperty);
            String id = job.getElementId();
            tx.commit();
            return id;
        }
    }

    /** Returns why the job will bring no rows, or null. */
    String fault(String id, String token, Call call) {
        try (Transaction tx = db.beginTx()) {
            Map<String, Object> job = job(tx, id, token).getProperties("status", "error");
            if (!"failed".equals(job.get("status"))) {
                return "cancelled".equals(job.get("status")) ? "The call's job was cancelled." : null;
            }
            return call.taken ? String.valueOf(job.get("error"))
                    : "A worker took this call without reading it. If it is of release 0.1.0, upgrade it to "
                            + RELEASE + ". It said: " + job.get("error");
        } catch (NotFoundException gone) {
            return "The call's job was deleted.";
        }
    }

    /** Deletes the job, which also makes its worker drop it. */
    void withdraw(String id, String token) {
        if (id == null) {
            return;
        }
        try (Transaction tx = db.beginTx()) {
            Node job = job(tx, id, token);
            for (Label label : job.getLabels()) {
                if (!label.name().equals(JOB.name())) {
                    return; // with a second label it is somebody's data
                }
            }
            job.delete();
            tx.commit();
        } catch (RuntimeException goneOrRefused) {
            // A worker deletes any job whose caller has gone.
        }
    }

    static Node job(Transaction tx, String id, String token) {
        Node node = tx.getNodeByElementId(id);
        if (!token.equals(node.getProperty("call", null))) { // ids are reused
            throw new NotFoundException();
        }
        return node;
    }

    /** A node belongs to its caller's transaction, so no other thread may read it. */
    static void refuseEntities(Object value) {
        if (value instanceof Entity || value instanceof Path) {
            throw new Refusal("The map may hold values, but no node, relationship or path.");
        } else if (value instanceof Map<?, ?> map) {
            refuseEntities(map.values());
        } else if (value instanceof Collection<?> values) {
            values.forEach(Procedures::refuseEntities);
        }
    }

    @SuppressWarnings("unchecked")
    static Row row(Map<String, Object> row) {
        return new Row((Long) row.get("rank"), (String) row.get("text"), (List<Object>) row.get("itemsets"),
                (Number) row.get("support"), (Double) row.get("frequency"), (Double) row.get("lift"),
                (Boolean) row.get("exact"), (Map<String, Object>) row.get("details"));
    }

    Stream<Call> waiting(String token) {
        return Stream.ofNullable(CALLS.get(db.databaseName() + token));
    }

    Bell bell() {
        return BELLS.computeIfAbsent(db.databaseName(), name -> new Bell());
    }

    static long now() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    static class Call {
        final Asked asked;
        final CountDownLatch answered = new CountDownLatch(1);
        volatile boolean taken;
        volatile List<Row> rows;

        Call(Asked asked) {
            this.asked = asked;
        }
    }

    /** Wakes the workers of one database. A worker listens while it mines too, so a busy one is not missed. */
    static class Bell {
        private long rings;
        private long listened = now();

        synchronized void ring() {
            rings++;
            notifyAll();
        }

        synchronized long listen(long heard, long millis, TerminationGuard guard) throws InterruptedException {
            long started = listened = now();
            while (rings == heard && listened - started < millis) {
                wait(4 * LOOK_MILLIS);
                guard.check();
                listened = now();
            }
            return rings;
        }

        synchronized long lastListened() {
            return listened;
        }
    }

    /** Neo4j shows the message of an exception that has a status as it is, without the name of its class. */
    @SuppressWarnings("serial")
    static class Refusal extends RuntimeException implements Status.HasStatus {
        Refusal(String message) {
            super(message.replace('%', '％')); // some versions of Neo4j take it for a format, and others do not
        }

        @Override
        public Status status() {
            return Status.Procedure.ProcedureCallFailed;
        }
    }
}
