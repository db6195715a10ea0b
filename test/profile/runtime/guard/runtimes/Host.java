// The JVM turns SIGSEGV into both of these exceptions.
public class Host {
    static native int mistake();

    static int deep(int depth) {
        return deep(depth + 1) + 1;
    }

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        int read = mistake(), caught = 0;
        String nothing = arguments.length > 1 ? "" : null;
        try {
            nothing.length();
        } catch (NullPointerException error) {
            caught++;
        }
        try {
            deep(0);
        } catch (StackOverflowError error) {
            caught++;
        }
        System.out.println("read " + read + ", caught " + caught);
    }
}
