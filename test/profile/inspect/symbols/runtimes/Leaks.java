// Leaks inflaters or direct buffers from two methods, says so, and ends with its input.
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.zip.Inflater;

public class Leaks {
    static final ArrayList<Object> kept = new ArrayList<>();
    static boolean inflates;

    static void leakMore() {
        for (int i = 0; i < 10000; i++)
            kept.add(inflates ? new Inflater() : ByteBuffer.allocateDirect(7000));
    }

    static void leakLess() {
        for (int i = 0; i < 5000; i++)
            kept.add(inflates ? new Inflater() : ByteBuffer.allocateDirect(7000));
    }

    public static void main(String[] arguments) throws Exception {
        inflates = arguments[0].equals("inflaters");
        leakMore();
        leakLess();
        System.out.println("ready");
        System.in.read();
    }
}
