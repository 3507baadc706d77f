// The memory for buffers, code and the queue. It serves one read and one write a cycle, and does the atomics.
//
// A write is done when it is granted. A read is answered in the cycle after. A read with an atomic
// operation has the memory to itself until the new value is written.
`include "parameters.svh"

module shared_memory #(
    parameter PORTS = 2,
    parameter WORDS = 1024,
    parameter WORD_BITS = $clog2(WORDS)
) (
    input  logic                       clk,
    input  logic                       reset,
    input  logic [          PORTS-1:0] reads,
    input  logic [          PORTS-1:0] writes,
    input  logic [PORTS*WORD_BITS-1:0] words,
    // For a write, or as an atomic's operand.
    input  logic [       PORTS*32-1:0] data,
    input  logic [        PORTS*4-1:0] strobes,
    input  logic [       PORTS*32-1:0] expected,
    // 0 for a plain read.
    input  logic [        PORTS*3-1:0] atomics,
    output logic [          PORTS-1:0] granted,
    output logic [          PORTS-1:0] answered,
    output logic [               31:0] result
);
  // An atomic reads in the cycle of its grant, computes in the next, and writes in the third.
  logic [2:0] computing;
  logic updating;
  logic [WORD_BITS-1:0] atomic_word;
  logic [31:0] operand, comparand;

  logic [PORTS-1:0] reader, writer;
  logic [2:0] atomic;
  wire is_free = computing == 0 && !updating;

  arbiter #(.PORTS(PORTS)) read_arbiter (.clk, .reset, .requests(is_free ? reads : '0), .winner(reader));
  arbiter #(.PORTS(PORTS)) write_arbiter (.clk, .reset, .requests(is_free ? writes : '0), .winner(writer));
  assign granted = reader | (atomic == 0 ? writer : '0);

  logic [WORD_BITS-1:0] read_word, write_word;
  logic [31:0] read_operand, read_expected, write_data;
  logic [3:0] write_strobe;

  always_comb begin
    {read_word, read_operand, read_expected, atomic} = 0;
    {write_word, write_data, write_strobe} = updating ? {atomic_word, operand, 4'hf} : '0;
    for (int port = 0; port < PORTS; port++) begin
      if (reader[port]) begin
        read_word |= words[port*WORD_BITS+:WORD_BITS];
        read_operand |= data[port*32+:32];
        read_expected |= expected[port*32+:32];
        atomic |= atomics[port*3+:3];
      end
      if (writer[port]) begin
        write_word |= words[port*WORD_BITS+:WORD_BITS];
        write_data |= data[port*32+:32];
        write_strobe |= strobes[port*4+:4];
      end
    end
    if (atomic != 0) write_strobe = 0;
  end

  logic [31:0] contents[WORDS];
  always_ff @(posedge clk) begin
    result <= contents[read_word];
    for (int lane = 0; lane < 4; lane++)
      if (write_strobe[lane]) contents[write_word][lane*8+:8] <= write_data[lane*8+:8];
  end

  always_ff @(posedge clk) begin
    answered <= reader;
    computing <= atomic;
    updating <= computing != 0;
    if (is_free) {atomic_word, operand, comparand} <= {read_word, read_operand, read_expected};
    case (computing)
      `ATOMIC_ADD: operand <= result + operand;
      `ATOMIC_AND: operand <= result & operand;
      `ATOMIC_OR: operand <= result | operand;
      `ATOMIC_XOR: operand <= result ^ operand;
      `ATOMIC_COMPARE_SWAP: if (result != comparand) operand <= result;
      default: ;
    endcase
    if (reset) {computing, updating} <= 0;
  end
endmodule
